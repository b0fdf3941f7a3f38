import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

export const address = { host: '127.0.0.1', port: Number(process.env.STORE_PORT) };
export const url = `redis://${address.host}:${address.port}`;

export async function eventually(condition) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    assert.ok(Date.now() < deadline, 'the condition never held');
    await sleep(20);
  }
}
