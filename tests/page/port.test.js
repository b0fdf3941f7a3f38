import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import test from 'node:test';

import { eventually, fill, freePort, startServer, temporaryFolder } from './server.js';

// The sum of a metric's samples.
async function metric(server, name) {
  const lines = (await server.get('/metrics')).text.split('\n');
  const samples = lines.filter((line) => line.startsWith(`${name} `) || line.startsWith(`${name}{`));
  return samples.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), samples.length > 0 ? 0 : NaN);
}

async function open(server, bytes) {
  const socket = net.connect(server.httpPort, '127.0.0.1').on('error', () => {});
  await once(socket, 'connect');
  socket.write(bytes);
  return socket;
}

// All that the server sends before it hangs up.
async function exchange(server, bytes) {
  return Buffer.concat(await (await open(server, bytes)).toArray()).toString();
}

test('metrics pass promtool, tell the truth, and name no key', async (t) => {
  const server = await startServer(t);
  await server.run('FEED.CREATE', 'secret-feed');
  await fill(server, 'secret-brief', 30, 'PX', 1);
  await fill(server, 'secret-timed', 20, 'EX', 1000);
  await server.run('SET', 'secret-key', 'secret-value');
  await assert.rejects(server.run('secret-command'));
  await server.run('EVAL', "return redis.error_reply('secret-error')", 0).catch(() => {});
  await eventually(async () => (await metric(server, 'mayfly_feed_backlog_entries')) === 30);
  await eventually(async () => (await metric(server, 'mayfly_keys')) === 22);
  assert.equal(await metric(server, 'mayfly_expiring_keys'), 20);
  assert.equal(await metric(server, 'mayfly_feed_largest_backlog_entries'), 30);
  assert.equal(await metric(server, 'mayfly_expiry_lag_seconds_count'), 30);
  await server.run('CONFIG', 'RESETSTAT');
  assert.equal(await metric(server, 'mayfly_expired_keys_total'), 30);

  const { text } = await server.get('/metrics');
  assert.doesNotMatch(text, /secret/i);
  execFileSync('promtool', ['check', 'metrics'], { input: text, timeout: 60_000 });

  const manual = readFileSync('../../docs/metrics.md', 'utf8');
  const served = [...text.matchAll(/^# TYPE (\w+)/gm)].map((match) => match[1]);
  const documented = [...manual.matchAll(/`(mayfly_\w+)`/g)].map((match) => match[1]);
  assert.deepEqual([...new Set(documented)].sort(), served.sort());
  await server.stop();
});

test('/healthz fails for as long as the disk does', async (t) => {
  const server = await startServer(t);
  const limitFiles = (size) => execFileSync('prlimit', ['--pid', server.pid, `--fsize=${size}:`]);
  assert.equal((await server.get('/healthz')).text, 'ok\n');
  limitFiles(100_000);
  await server.run('SET', 'large', 'v'.repeat(200_000)).catch(() => {});
  await eventually(async () => (await server.get('/healthz')).status === 503);
  assert.match((await server.get('/healthz')).text, /durable: File too large/);
  assert.equal(await metric(server, 'mayfly_healthy'), 0);
  limitFiles('unlimited');
  await eventually(async () => (await server.get('/healthz')).status === 200);
  await server.stop();
});

test('everything answers while a script is busy', async (t) => {
  const server = await startServer(t, ['--busy-reply-threshold', 20]);
  const script = assert.rejects((await server.connect())('EVAL', 'while true do end', 0), /killed/);
  await eventually(async () => (await metric(server, 'mayfly_script_busy')) === 1);
  await eventually(async () => (await metric(server, 'mayfly_survey_age_seconds')) > 0.5);
  assert.equal((await server.get('/healthz')).status, 200);
  assert.equal(JSON.parse((await server.get('/state')).text).scriptBusy, true);
  await server.run('SCRIPT', 'KILL');
  await script;
  await eventually(async () => (await metric(server, 'mayfly_keys')) === 0);
  await server.stop();
});

test('only host names that no stranger can register pass, and those that were set', async (t) => {
  const server = await startServer(t, ['--http-allowed-hosts', 'Cache.example.com *.corp.example']);
  const statuses = (host) => Promise.all(['/', '/state', '/metrics', '/healthz'].map(
    async (path) => (await server.get(path, { headers: { host } })).status));
  for (const host of ['localhost:1', '10.1.2.3', '[::1]:80', 'mayfly:6381', 'mayfly.ns.svc.cluster.local',
    'cache.EXAMPLE.com.:80', 'a.corp.example']) {
    assert.deepEqual(await statuses(host), [200, 200, 200, 200], host);
  }
  for (const host of ['other.example', 'localhost.other.example', '127.0.0.1.other.example:80',
    'cache.example.com.other.example', 'other.example/.local', '[other.example]', ':80']) {
    assert.deepEqual(await statuses(host), [403, 403, 403, 200], host);
  }
  assert.match(await exchange(server, 'GET /state HTTP/1.0\r\n\r\n'), /^HTTP\/1.1 403/);
  await server.stop();
});

test('another site may link to the page, and do nothing else', async (t) => {
  const server = await startServer(t);
  const status = async (path, headers) => (await server.get(path, { headers })).status;
  for (const path of ['/', '/state', '/metrics']) {
    assert.equal(await status(path, { origin: 'http://other.example' }), 403);
    assert.equal(await status(path, { origin: 'null' }), 403);
    assert.equal(await status(path, { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' }), 403);
    assert.equal(await status(path, { origin: `http://127.0.0.1:${server.httpPort}` }), 200);
    const { headers } = await server.get(path);
    assert.match(headers['content-security-policy'], /default-src 'none'.*frame-ancestors 'none'/);
    assert.equal(headers['x-content-type-options'], 'nosniff');
    assert.equal(headers['access-control-allow-origin'], undefined);
  }
  assert.equal(await status('/', { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }), 200);
  await server.stop();
});

test('the page and its data need the password, and health and metrics do not', async (t) => {
  const password = 'pass:wörd';
  const server = await startServer(t, [], { password });
  const status = async (path, auth) => (await server.get(path, { auth })).status;
  for (const path of ['/healthz', '/metrics']) assert.equal(await status(path), 200);
  for (const path of ['/', '/state']) {
    assert.equal(await status(path), 401);
    assert.equal(await status(path, `other:${password}`), 401);
    const page = await server.get(path, { auth: `default:${password}` });
    assert.equal(page.status, 200);
    assert.ok(!page.text.includes(password));
  }
  for (const guess of ['', 'pass', `${password}x`]) assert.equal(await status('/state', `default:${guess}`), 401);
  await eventually(async () => (await metric(server, 'mayfly_failed_logins_total')) === 3);

  await server.run('CONFIG', 'SET', 'requirepass', 'changed');
  assert.equal(await status('/state', `default:${password}`), 401);
  assert.equal(await status('/state', ':changed'), 200);
  await server.stop();
  assert.ok(!server.log().includes(password));
});

test('idle and slow clients give way to a health check', async (t) => {
  const server = await startServer(t);
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  const habits = ['', 'GET /healthz HTTP/1.1\r\nHo', 'GET /chart-library.js HTTP/1.1\r\nHost: a\r\n\r\n'.repeat(40)];
  for (let i = 0; i < 150; ++i) sockets.push(await open(server, habits[i % 3]));
  assert.equal((await server.get('/healthz')).status, 200);
  await eventually(() => sockets[0].resume().closed);
  await server.stop();
});

test('bad requests are refused with their cause', async (t) => {
  const server = await startServer(t);
  const head = (line, more = '') => `${line} HTTP/1.1\r\nHost: localhost\r\n${more}\r\n`;
  for (const [request, answer] of [
    ['\x00\xff nonsense\r\n\r\n', /^HTTP\/1.1 400/],
    [head('GET /', 'X: y\r\n'.repeat(100_000)), /^HTTP\/1.1 431/],
    [head('POST /state', 'Content-Length: 99999999999\r\n'), /^HTTP\/1.1 405.*read-only/s],
    [head('GET /', 'Content-Length: 50\r\n') + head('GET /healthz'), /^HTTP\/1.1 413.*no body.\n$/s],
    [head('GET /../../etc/passwd'), /^HTTP\/1.1 404/],
    [head('GET /state?events=%3Cb%3E'), /^HTTP\/1.1 400.*text\/plain.*unknown event '<b>'/s],
    [head(`GET /state?match=${'a'.repeat(129)}`), /^HTTP\/1.1 400.*128 bytes/s],
    [head('GET /', 'Authorization: B\r\nConnection: close\r\n'), /^HTTP\/1.1 200/],
    [head('GET /healthz', `Connection: close\r\nRange: bytes=${'0-,'.repeat(2600)}0-\r\n`), /^HTTP\/1.1 200.*\r\n\r\nok\n$/s],
    [head('HEAD /healthz') + head('GET /healthz', 'Connection: close\r\n'), /^HTTP\/1.1 200.*\r\n\r\nHTTP\/1.1 200/s],
  ]) {
    assert.match(await exchange(server, request), answer);
  }
  await server.stop();
});

test('with TLS, the page is served over nothing else, and to the same clients', async (t) => {
  const folder = temporaryFolder(t);
  const [certificate, key] = [`${folder}/certificate.pem`, `${folder}/key.pem`];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-noenc',
    '-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1', '-out', certificate, '-keyout', key], { stdio: 'pipe' });
  const server = await startServer(t, ['--tls-port', await freePort(), '--tls-cert-file', certificate,
    '--tls-key-file', key, '--tls-ca-cert-file', certificate], { password: 'word' });

  for (const path of ['/', '/state']) {
    const { status, headers } = await server.get(path, { auth: 'default:word' });
    assert.deepEqual([status, headers.location], [307, `https://127.0.0.1:${server.httpPort}${path}`]);
  }
  const ca = readFileSync(certificate);
  const identity = { ca, cert: ca, key: readFileSync(key) };
  await assert.rejects(server.get('/state', { ca, auth: 'default:word' }));
  assert.equal((await server.get('/state', identity)).status, 401);
  assert.match((await server.get('/chart-library.js', { ...identity, auth: 'default:word' })).text, /Chart\.js/);
  for (const path of ['/healthz', '/metrics']) {
    for (const options of [{}, identity]) assert.equal((await server.get(path, options)).status, 200);
  }
  await server.stop();
});
