// Plants secrets, takes each back in one of the ways there are, and looks for it everywhere. SECRET_SEED picks other scenes.

import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inlineSchemas } from '../../web/shared/inline-schemas.ts';
import { commentsApi, moderator, service } from '../support/comments-api.ts';
import { eventually, tokenFor, useHubbub } from '../support/hubbub.ts';

const data = { type: 'object', properties: { note: { type: 'string' } } };
const hubbub = useHubbub({
  config: { limits: false, guests: true, comments: { attachments: { hosts: ['cdn.example'], trusted: true }, data } },
});
const api = commentsApi(hubbub);
const seed = Number(process.env.SECRET_SEED ?? 1);

const admin = tokenFor('admin', { roles: ['admin'] });
const STAFF = ['moderator', 'service', 'admin'];
const picture = (alt) => ({ url: 'https://cdn.example/a.png', width: 1, height: 1, alt });
const CARRIERS = {
  text: (secret) => ({ text: `call ${secret} @reader` }),
  alt: (secret) => ({ text: 'look', attachments: [picture(secret)] }),
  data: (secret) => ({ text: 'look', data: { note: secret } }),
  name: () => ({ text: 'hello @reader' }),
};

/** Each way, what may carry the secret, and who may still read it afterwards. */
const WAYS = {
  edit: {
    carriers: 'text alt data',
    readers: [],
    takeBack: ({ id, author }) =>
      api.apply('PATCH', `/v1/comments/${id}`, {
        ...author,
        body: { text: 'never mind', attachments: [], data: null },
      }),
  },
  delete: {
    carriers: 'text alt data',
    readers: [],
    takeBack: ({ id, author }) => api.apply('DELETE', `/v1/comments/${id}`, author),
  },
  hide: {
    carriers: 'text alt data',
    readers: ['author', ...STAFF],
    takeBack: ({ id }) => api.apply('POST', `/v1/moderation/comments/${id}/reject`, { token: moderator }),
  },
  // The backend's and the operator's raw data has the name under which each comment was written.
  rename: {
    carriers: 'name',
    readers: ['author', 'raw'],
    takeBack: ({ user, choice }) =>
      api.apply('PUT', `/v1/users/${user}`, { token: service, body: { name: choice ? 'Other' : null } }),
  },
  restrict: {
    carriers: 'text alt data',
    readers: ['owner', ...STAFF],
    takeBack: ({ target }) => api.setTarget(target, { state: 'restricted' }),
  },
  erase: { carriers: 'text alt data name', readers: [], takeBack: ({ user }) => api.erase(user) },
};

async function plant(way: string, index: number, carrier: string, { depth, choice }) {
  const [target, user, secret] = [`target${index}`, `user${index}`, `secret${index}x`];
  const author = { token: tokenFor(user, { name: carrier === 'name' ? secret : 'Plain' }) };
  await api.setTarget(target, { ownerId: 'owner' });
  const ids = [];
  while (ids.length < depth) ids.push(await api.post(target, 'before', { as: 'reader', parentId: ids.at(-1) }));
  const body = { ...CARRIERS[carrier](secret), parentId: ids.at(-1) };
  const { id } = await api.apply('POST', `/v1/targets/${target}/comments`, { ...author, body });
  ids.push(id, await api.post(target, 'an answer', { as: 'reader', parentId: id }));
  await api.apply('PUT', `/v1/comments/${ids.at(-1)}/like`, author);
  for (const path of [`/v1/targets/${target}/like`, '/v1/users/reader/follow']) await api.apply('PUT', path, author);
  if (choice) await api.apply('POST', `/v1/comments/${id}/reports`, { as: 'reader', body: {} });
  await api.counted(target, ids.length);
  return { way, carrier, target, user, secret, author, id, ids, choice };
}

/** Every GET route that the server has, filled in with each of the scene's ids. */
function pathsOf(patterns: string[], { target, user, secret, ids }) {
  const values = { target: [target], type: ['thread'], key: [ids[0]], name: ['comment-search'] };
  const queries = {
    '/v1/comments/search': [`q=${secret}`, `q=${secret}&target=${target}`],
    '/v1/moderation/people': [`q=${user}`],
    '/v1/targets': [`id=${target}`],
    '/v1/targets/{target}/comments': ['sort=hot', 'sort=old'],
  };
  return patterns.flatMap((pattern) => {
    let paths = (queries[pattern] ?? ['limit=100']).map((query) => `${pattern}?${query}`);
    for (const [place, name] of pattern.matchAll(/\{(\w+)\}/g)) {
      const given = values[name] ?? (pattern.includes('/comments/') ? ids : [user]);
      paths = paths.flatMap((path) => given.map((value) => path.replace(place, value)));
    }
    return paths;
  });
}

async function historyOf(channel: string, token?: string) {
  const socket = await hubbub.second.socket();
  if (token) await socket.ask({ type: 'auth', token }, 'ready');
  const { resumed, type } = await socket.subscribe(channel, '0');
  if (type === 'subscribed' && resumed && channel.startsWith('target:'))
    await socket.frame(({ type }) => type === 'events');
  await socket.ask({ type: 'ping' }, 'pong');
  await socket.close();
  return JSON.stringify(socket.frames);
}

/** With its stored values, which it spells in hex. */
async function readExport() {
  const response = await fetch(`${hubbub.first.url}/v1/admin/export`, {
    headers: { authorization: `Bearer ${admin}` },
  });
  return gunzipSync(await response.arrayBuffer())
    .toString()
    .replaceAll(/\\x([\da-f]+)/g, (_, hex) => Buffer.from(hex, 'hex').toString());
}

async function findLeaks(patterns: string[], scene) {
  const { readers } = WAYS[scene.way];
  const callers = {
    nobody: undefined,
    guest: tokenFor('guest:g', { hubbubGuest: true }),
    reader: tokenFor('reader'),
    owner: tokenFor('owner'),
    agent: tokenFor('agent', { roles: ['agent'] }),
    author: scene.author.token,
    moderator,
    service,
    admin,
  };
  const leaks = [];
  for (const [caller, token] of Object.entries(callers).filter(([caller]) => !readers.includes(caller))) {
    const paths = pathsOf(patterns, scene).filter(
      (path) => !(readers.includes('raw') && path.startsWith('/v1/admin/')),
    );
    const reads = [
      ...paths.map(async (path) => [path, JSON.stringify((await hubbub.second.get(path, { token })).body)]),
      ...[`target:${scene.target}`, `user:${caller}`].map(async (channel) => [
        channel,
        await historyOf(channel, token),
      ]),
    ];
    for (const [place, text] of await Promise.all(reads))
      if (text.includes(scene.secret)) leaks.push(`${caller} at ${place}`);
  }
  return leaks;
}

test('what was taken back is in no answer, history or export', { timeout: 240_000 }, async () => {
  const paths = inlineSchemas(await api.read('/openapi.json'));
  const patterns = Object.keys(paths).filter((path) => paths[path].get && /^\/v1\/(?!ws|admin\/export)/.test(path));
  const choices = fc.sample(fc.record({ depth: fc.nat(2), choice: fc.boolean(), pick: fc.nat() }), {
    seed,
    numRuns: 6,
  });
  const scenes = [];
  for (const [index, [way, { carriers }]] of Object.entries(WAYS).entries()) {
    const all = carriers.split(' ');
    const scene = await plant(way, index, all[choices[index].pick % all.length], choices[index]);
    // The search itself must be able to find it.
    expect(await historyOf(`target:${scene.target}`)).toContain(scene.secret);
    await WAYS[way].takeBack(scene);
    // An erasure drops all history, so each scene is searched before the next begins. Lists may trail for a moment.
    await eventually(async () => expect(await findLeaks(patterns, scene), `${way} of ${scene.carrier}`).toEqual([]));
    scenes.push(scene);
  }

  const exported = await readExport();
  const isExported = ({ secret }) => exported.includes(secret);
  expect(scenes.filter(isExported).map(({ way }) => way)).toEqual(['hide', 'rename', 'restrict']);
});
