import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, useHubbub } from '../support/hubbub.ts';

const hubbub = useHubbub({ config: resolve('examples/poll/hubbub.config.ts') });
const post = (node, name, message, as, body) => node.settle('POST', `/v1/actors/poll/${name}/${message}`, { as, body });
const open = (name, durationMs) =>
  post(hubbub.first, name, 'open', 'host', { question: 'Lunch?', options: ['Soup', 'Salad'], durationMs });

test('a watcher sees the votes from every node', async () => {
  await open('long', 3_600_000);
  const socket = await hubbub.second.socket();
  await socket.subscribe('poll:long');
  const nodeOf = (voter) => hubbub.nodes[voter % hubbub.nodes.length];
  await Promise.all(
    Array.from({ length: 30 }, (_, voter) =>
      post(nodeOf(voter), 'long', 'vote', `voter-${voter}`, { option: +(voter < 10) }),
    ),
  );
  await eventually(() => expect(socket.events).toHaveLength(30));
  expect(socket.events.at(-1)).toEqual({ kind: 'poll.counted', counts: [20, 10] });
  await socket.close();
});

test('the timer closes a poll, tells its watchers and ends the voting', async () => {
  const socket = await hubbub.second.socket();
  await socket.subscribe('poll:short');
  await open('short', 1000);
  await eventually(() => expect(socket.events).toEqual([{ kind: 'poll.closed', counts: [0, 0] }]));
  expect((await post(hubbub.first, 'short', 'vote', 'late', { option: 0 })).error.code).toBe('not_open');
  expect((await hubbub.second.get('/v1/polls/short')).body).toMatchObject({ isOpen: false, counts: [0, 0] });
  await socket.close();
});
