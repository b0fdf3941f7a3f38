import { Queue, QueueEvents, Worker } from 'bullmq';
import assert from 'node:assert/strict';
import test from 'node:test';
import { address, eventually } from './scenario.js';

test('jobs run by priority, after a delay and on a retry, and queue events tell', async (t) => {
  const options = { connection: address };
  const queue = new Queue('mail', options);
  const events = new QueueEvents('mail', { ...options, lastEventId: '0' });
  t.after(() => Promise.all([queue.close(), events.close()]));
  const heard = { completed: [], delayed: [], failed: [] };
  for (const name in heard) events.on(name, ({ jobId }) => heard[name].push(jobId));

  const add = (jobId, more) => queue.add('send', { to: jobId }, { jobId, ...more });
  await add('low', { priority: 9 });
  await add('high', { priority: 1 });
  await add('flaky', { attempts: 2, backoff: 50 });
  await add('doomed', { attempts: 2 });
  await add('late', { delay: 500 });

  const worker = new Worker('mail', async (job) => {
    if (job.id === 'doomed' || (job.id === 'flaky' && job.attemptsMade === 0)) throw new Error('no');
    return { sent: job.data.to };
  }, options);
  t.after(() => worker.close());
  await eventually(() => heard.completed.length === 4 && heard.failed.length === 1);

  assert.deepEqual(heard.completed.filter((id) => id === 'low' || id === 'high'), ['high', 'low']);
  assert.deepEqual(heard.delayed.sort(), ['flaky', 'late']);
  assert.deepEqual(heard.failed, ['doomed']);
  const [late, flaky] = [await queue.getJob('late'), await queue.getJob('flaky')];
  assert.ok(late.processedOn >= late.timestamp + 500);
  assert.deepEqual([flaky.attemptsMade, flaky.returnvalue], [2, { sent: 'flaky' }]);
  assert.deepEqual(await queue.getJobCounts('completed', 'failed'), { completed: 4, failed: 1 });
});
