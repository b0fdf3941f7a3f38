import assert from 'node:assert/strict';
import test from 'node:test';
import { eventually, url } from './scenario.js';

// Version 5 speaks RESP2 and version 6 RESP3, and applications use both.
for (const name of ['redis5', 'redis']) {
  const key = (suffix) => `${name}:${suffix}`;

  async function connect(t) {
    const { createClient } = await import(name);
    // Without a listener, the lost connection of the last test would end the process.
    const client = createClient({ url }).on('error', () => {});
    t.after(() => client.destroy());
    return client.connect();
  }

  test(`${name}: a transaction runs unless a watched key changed`, async (t) => {
    const [client, rival] = [await connect(t), await connect(t)];
    const replies = await client.multi().incr(key('n')).hSet(key('h'), 'a', 'b')
      .zAdd(key('z'), { score: 1.5, value: 'm' }).zScore(key('z'), 'm').exec();
    assert.deepEqual(replies, [1, 1, 1, 1.5]);
    assert.deepEqual({ ...(await client.hGetAll(key('h'))) }, { a: 'b' });

    await client.watch(key('n'));
    await rival.incr(key('n'));
    await assert.rejects(client.multi().incr(key('n')).exec(), /watched keys/);
    assert.equal(await client.get(key('n')), '2');
  });

  test(`${name}: scripts run by source and by digest`, async (t) => {
    const client = await connect(t);
    const source = "return {redis.call('incrby', KEYS[1], ARGV[1]), ARGV[1]}";
    const input = { keys: [key('sum')], arguments: ['4'] };
    assert.deepEqual(await client.eval(source, input), [4, '4']);
    assert.deepEqual(await client.evalSha(await client.scriptLoad(source), input), [8, '4']);
  });

  test(`${name}: a subscriber hears again after it reconnects`, async (t) => {
    const [client, subscriber] = [await connect(t), await connect(t)];
    const id = await subscriber.clientId();
    const heard = [];
    await subscriber.subscribe(key('news'), (message) => heard.push(message));
    await client.publish(key('news'), 'before');
    await eventually(() => heard.includes('before'));
    assert.equal(await client.sendCommand(['CLIENT', 'KILL', 'ID', String(id)]), 1);
    await eventually(async () => (await client.publish(key('news'), 'after'), heard.includes('after')));
  });
}
