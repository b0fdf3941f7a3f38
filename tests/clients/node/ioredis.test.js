import assert from 'node:assert/strict';
import test from 'node:test';
import { eventually, url } from './scenario.js';

// Version 5 speaks RESP2 and version 6 RESP3, and applications use both.
for (const name of ['ioredis5', 'ioredis']) {
  const key = (suffix) => `${name}:${suffix}`;

  async function connect(t) {
    const { Redis } = await import(name);
    const client = new Redis(url);
    t.after(() => client.disconnect());
    return client;
  }

  test(`${name}: a transaction runs unless a watched key changed`, async (t) => {
    const [client, rival] = [await connect(t), await connect(t)];
    const replies = await client.multi().incr(key('n')).hset(key('h'), { a: 'b' })
      .hgetall(key('h')).exec();
    assert.deepEqual(replies, [[null, 1], [null, 1], [null, { a: 'b' }]]);

    await client.watch(key('n'));
    await rival.incr(key('n'));
    assert.equal(await client.multi().incr(key('n')).exec(), null);
  });

  test(`${name}: a defined command runs its script`, async (t) => {
    const client = await connect(t);
    client.defineCommand('move2', {
      numberOfKeys: 2,
      lua: "return {redis.call('decrby', KEYS[1], ARGV[1]), redis.call('incrby', KEYS[2], ARGV[1])}",
    });
    assert.deepEqual(await client.move2(key('from'), key('to'), 4), [-4, 4]);
    assert.deepEqual(await client.move2(key('from'), key('to'), 1), [-5, 5]);
  });

  test(`${name}: a subscriber hears again after it reconnects`, async (t) => {
    const [client, subscriber] = [await connect(t), await connect(t)];
    const id = await subscriber.client('ID');
    const heard = [];
    subscriber.on('message', (_, message) => heard.push(message));
    await subscriber.subscribe(key('news'));
    await client.publish(key('news'), 'before');
    await eventually(() => heard.includes('before'));
    assert.equal(await client.client('KILL', 'ID', id), 1);
    await eventually(async () => (await client.publish(key('news'), 'after'), heard.includes('after')));
  });
}
