// Pictures and own fields.
import { startHubbub } from 'hubbub/testing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';

const backend = { id: 'backend', roles: ['service'] };
const attachments = { hosts: ['cdn.example'] };
const data = { type: 'object', properties: { second: { type: 'number' }, note: { type: 'string' } } };
const config = {
  limits: false,
  moderation: { block: ['rat'] },
  comments: { attachments, data },
  webhooks: [
    {
      name: 'files',
      url: 'http://127.0.0.1/stubbed',
      secret: `whsec_${'a'.repeat(32)}`,
      kinds: ['attachments.removed'],
    },
  ],
};
const picture = (name: string, more = {}) => ({
  url: `https://cdn.example/${name}`,
  width: 640,
  height: 480,
  alt: name,
  ...more,
});
const removed = [];
let hubbub;

beforeAll(async () => {
  hubbub = await startHubbub(config);
  hubbub.stubWebhook('files', (body) => void removed.push(JSON.parse(body).data.event));
}, 240_000);
afterAll(() => hubbub.close());

const post = (body, target = 't', as = 'ann') => hubbub.post(`/v1/targets/${target}/comments`, body, { as });
const edit = async (id, body) => (await hubbub.request('PATCH', `/v1/comments/${id}`, { as: 'ann', body })).outcome;
const approve = (id) => hubbub.post(`/v1/moderation/comments/${id}/approve`, {}, { as: backend });
const listed = async (target) => (await hubbub.get(`/v1/targets/${target}/comments`)).body.items;

test('a picture waits for a moderator, and the backend is told of each file that goes', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => picture(name));
  const { id } = (await post({ attachments: [a, b] }, 'album')).body;
  expect((await hubbub.get('/v1/moderation/queue', { as: backend })).body.items).toMatchObject([
    { holds: ['picture'], attachments: [a, b] },
  ]);
  expect(await listed('album')).toEqual([]);
  await approve(id);
  expect(await listed('album')).toMatchObject([{ text: '', attachments: [a, b] }]);

  expect((await edit(id, { text: 'one less', attachments: [a] })).result.status).toBe('visible');
  expect((await edit(id, { text: '', attachments: [] })).error.code).toBe('invalid_request');
  expect((await edit(id, { text: 'one more', attachments: [a, c] })).result.status).toBe('held');
  await hubbub.request('DELETE', `/v1/comments/${id}`, { as: 'ann' });
  expect(removed.splice(0)).toEqual(
    [[b.url], [a.url, c.url]].map((urls) => ({
      kind: 'attachments.removed',
      commentId: id,
      target: 'album',
      authorId: 'ann',
      urls,
    })),
  );
});

test('own fields come back in lists, events and exports, and stay through an edit that leaves them out', async () => {
  const moment = { second: 12.5 };
  const { id } = (await post({ text: 'here', data: moment }, 'video', 'ann')).body;
  await edit(id, { text: 'there' });
  expect(await listed('video')).toMatchObject([{ text: 'there', data: moment }]);
  expect(await hubbub.published('target:video')).toMatchObject([
    { kind: 'comment.added', data: moment },
    { kind: 'comment.edited', data: moment },
  ]);
  expect(JSON.stringify((await hubbub.get('/v1/admin/users/ann/data', { as: backend })).body)).toContain(
    JSON.stringify(moment),
  );
  await edit(id, { text: 'there', data: null });
  expect((await listed('video'))[0]).not.toHaveProperty('data');
});

test('an import brings pictures and own fields, under the same rules', async () => {
  const record = {
    id: '1',
    target: 'old',
    author: { id: 'ann', isUser: true },
    text: '',
    status: 'visible',
    createdAt: 0,
    turn: 0,
  };
  const send = (extras) =>
    hubbub.post(
      '/v1/admin/imports/comments',
      { source: 's', run: 'r', records: [{ ...record, ...extras }] },
      { as: backend },
    );
  expect((await send({ data: { second: 'late' } })).body.field).toBe('body.records[0].data.second');
  const extras = { attachments: [picture('old')], data: { second: 1 } };
  await send(extras);
  expect(await listed('old')).toMatchObject([extras]);
});

test.each([
  [
    { attachments: [picture('a', { url: 'https://cdn.example.evil.example/a' })] },
    'attachment_host',
    'attachments[0].url',
  ],
  [
    { attachments: [picture('a', { url: 'https://cdn.example@evil.example/a' })] },
    'attachment_host',
    'attachments[0].url',
  ],
  [{ attachments: [picture('a', { url: 'http://cdn.example/a' })] }, 'attachment_host', 'attachments[0].url'],
  [{ attachments: [picture('a', { url: 'blob:https://cdn.example/a' })] }, 'attachment_host', 'attachments[0].url'],
  [{ attachments: [picture('a', { width: 0 })] }, 'invalid_request', 'attachments[0].width'],
  [{ attachments: Array(10).fill(picture('a')) }, 'invalid_request', 'attachments'],
  [{ attachments: [picture('a'), picture('rat')] }, 'blocked_word', 'attachments[1].alt'],
  [{ data: { second: '1' } }, 'invalid_request', 'data.second'],
  [{ data: { minute: 1 } }, 'invalid_request', 'data.minute'],
  [{ data: { note: '茶'.repeat(680) } }, 'invalid_request', 'data'],
  [{ attachments: [], data: {} }, 'invalid_request', 'text'],
])('bad extras are refused, naming the field (%#)', async (body, code, field) => {
  expect((await post(body)).body).toMatchObject({ code, field: `body.${field}` });
});

test("an erasure tells the backend of the user's files", async () => {
  await post({ attachments: [picture('mine')] }, 't', 'leaver');
  const { id } = (await hubbub.post('/v1/admin/users/leaver/erase', {}, { as: backend })).body;
  await vi.waitFor(async () => {
    await hubbub.settle();
    expect((await hubbub.get(`/v1/admin/erasures/${id}`, { as: backend })).body.step).toBe('finished');
  }, 40_000);
  expect(removed.splice(0)).toMatchObject([{ authorId: 'leaver', urls: [picture('mine').url] }]);
});

test('the config decides who passes a picture, and without it there are none', async () => {
  const body = { attachments: [picture('a')], data: { second: 1 } };
  await hubbub.restart({ ...config, moderation: { check: { url: 'http://127.0.0.1/stubbed' } } });
  const { calls } = hubbub.stub('screening.ask', () => 'allow');
  await post(body, 'checked');
  expect([calls[0].input, await listed('checked')]).toMatchObject([body, [body]]);

  await hubbub.restart({ ...config, comments: { attachments: { ...attachments, trusted: true }, data } });
  expect((await post(body)).outcome.result.status).toBe('visible');
  expect((await hubbub.get('/v1/comment-settings')).body.attachments).toEqual({
    maxCount: 9,
    origins: ['https://cdn.example'],
  });

  await hubbub.restart({});
  expect((await post(body)).body.code).toBe('attachments_off');
  expect((await post({ text: 'hi', data: body.data })).body.field).toBe('body.data');
  await expect(hubbub.restart({ comments: { attachments: { hosts: ['cdn.example/files'] } } })).rejects.toThrow(
    'hosts[0] must be a host',
  );
});
