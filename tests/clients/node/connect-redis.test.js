import { RedisStore } from 'connect-redis';
import express from 'express';
import session from 'express-session';
import assert from 'node:assert/strict';
import { once } from 'node:events';
import test from 'node:test';
import { createClient } from 'redis';
import { eventually, url } from './scenario.js';

test('an Express login lasts until its session times out', async (t) => {
  const client = await createClient({ url }).connect();
  t.after(() => client.destroy());
  const store = new RedisStore({ client });

  const app = express();
  app.use(session({ store, secret: 'test', resave: false, saveUninitialized: false }));
  app.get('/login/:user/:millis', (request, response) => {
    request.session.user = request.params.user;
    request.session.cookie.maxAge = Number(request.params.millis);
    response.end();
  });
  app.get('/me', (request, response) => response.send(request.session.user ?? 'nobody'));
  const site = app.listen(0, '127.0.0.1');
  t.after(() => {
    site.close();
    site.closeAllConnections();
  });
  await once(site, 'listening');

  const get = (path, headers) => fetch(`http://127.0.0.1:${site.address().port}${path}`, { headers });
  async function logIn(user, millis) {
    const response = await get(`/login/${user}/${millis}`);
    await response.text();
    return { cookie: response.headers.get('set-cookie').split(';')[0] };
  }
  const whoIs = async (headers) => (await get('/me', headers)).text();

  const [ada, bob] = [await logIn('ada', 600_000), await logIn('bob', 1000)];
  await eventually(async () => (await store.length()) === 1);
  assert.deepEqual([await whoIs(ada), await whoIs(bob)], ['ada', 'nobody']);
});
