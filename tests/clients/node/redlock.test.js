import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import test from 'node:test';
import Redlock from 'redlock';
import { eventually, url } from './scenario.js';

test('a lock is contended, extended, released and left to lapse', async (t) => {
  const client = new Redis(url);
  t.after(() => client.disconnect());
  const patient = new Redlock([client]);
  const hasty = new Redlock([client], { retryCount: 0 });
  const resources = ['lock:a', 'lock:b', 'lock:c'];

  const lock = await patient.lock(resources, 60_000);
  await assert.rejects(hasty.lock('lock:b', 60_000), { name: 'LockError' });
  await lock.extend(600_000);
  assert.ok((await client.pttl('lock:c')) > 60_000);
  await lock.unlock();

  const lapsing = await patient.lock(resources, 500);
  await eventually(async () => (await client.exists(resources)) === 0);
  await hasty.lock(resources, 60_000);
  await assert.rejects(lapsing.extend(60_000), { name: 'LockError' });
});
