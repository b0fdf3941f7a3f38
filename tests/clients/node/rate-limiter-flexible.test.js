import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import test from 'node:test';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { eventually, url } from './scenario.js';

test('points are consumed, a user is blocked, and then recovers', async (t) => {
  const storeClient = new Redis(url);
  t.after(() => storeClient.disconnect());
  const limiter = new RateLimiterRedis({ storeClient, points: 3, duration: 600 });

  assert.equal((await limiter.consume('ada', 2)).remainingPoints, 1);
  assert.equal((await limiter.consume('ada')).remainingPoints, 0);
  await assert.rejects(limiter.consume('ada'), (refusal) => refusal.msBeforeNext > 0);

  await limiter.block('bob', 600);
  await assert.rejects(limiter.consume('bob'), { remainingPoints: 0 });
  await limiter.block('bob', 1);
  await eventually(async () => (await limiter.get('bob')) === null);
  assert.equal((await limiter.consume('bob')).remainingPoints, 2);
});
