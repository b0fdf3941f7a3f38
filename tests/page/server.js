import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createClient } from 'redis';

import { eventually } from '../clients/node/scenario.js';

export { eventually };

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

export function temporaryFolder(test) {
  const folder = mkdtempSync(join(tmpdir(), 'mayfly-page-'));
  test.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

// Starts a server that lasts as long as the test.
export async function startServer(test, flags = [], { password, httpPort } = {}) {
  const port = await freePort();
  while (httpPort === undefined || httpPort === port) httpPort = await freePort();
  const clients = [];
  test.after(() => {
    for (const client of clients) if (client.isOpen) client.destroy();
    child.kill('SIGKILL');
  });
  const folder = temporaryFolder(test);
  const child = spawn(process.env.MAYFLY_SERVER, [
    '--port', port, '--http-port', httpPort, '--dir', folder, '--threads', 3, '--appendfsync', 'no',
    ...(password ? ['--requirepass', password] : []), ...flags]);
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (log += text));
  await eventually(() => {
    assert.equal(child.exitCode, null, log);
    return log.includes('is ready') && log.includes('The page is at');
  });

  async function connect() {
    const client = createClient({ socket: { host: '127.0.0.1', port, reconnectStrategy: false }, password });
    clients.push(client.on('error', () => {}));
    await client.connect();
    return (...words) => client.sendCommand(words.map((word) => (Buffer.isBuffer(word) ? word : `${word}`)));
  }

  async function get(path, options = {}) {
    const request = (options.ca ? https : http).request(
      { host: '127.0.0.1', port: httpPort, path, agent: false, signal: AbortSignal.timeout(30_000), ...options });
    const [response] = await once(request.end(), 'response');
    const text = Buffer.concat(await response.toArray()).toString();
    return { status: response.statusCode, headers: response.headers, text };
  }

  // Fails unless it ends cleanly, which under a sanitizer also means without a finding.
  async function stop() {
    child.kill();
    await eventually(() => child.exitCode !== null || child.signalCode !== null);
    assert.equal(child.exitCode, 0, log);
  }

  return { httpPort, pid: child.pid, log: () => log, connect, run: await connect(), get, stop };
}

// Sets `count` keys named `prefix`1, `prefix`2 and so on.
export function fill(server, prefix, count, ...options) {
  const script = "for i = 1, ARGV[2] do redis.call('SET', ARGV[1] .. i, 'v', unpack(ARGV, 3)) end";
  return server.run('EVAL', script, 0, prefix, count, ...options);
}
