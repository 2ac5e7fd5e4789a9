import { collection, defineActor, defineFeature, defineRoute, problem, Type } from 'hubbub';

const WEEK_MS = 7 * 24 * 3_600_000;
const Label = Type.String({ minLength: 1, maxLength: 200 });

export const poll = defineActor({
  name: 'poll',
  state: () => ({ question: '', options: [] as string[], counts: [] as number[], closesAt: 0, isOpen: false }),
  // One entry for each voter, so a vote costs the same in a poll of ten and of a million.
  collections: { votes: collection<number>() },
  messages: {
    open: {
      allow: 'user',
      schema: Type.Object({
        question: Label,
        options: Type.Array(Label, { minItems: 2, maxItems: 10 }),
        durationMs: Type.Integer({ minimum: 1000, maximum: WEEK_MS }),
      }),
      handle(context, { question, options, durationMs }) {
        if (context.state.question) context.reject('poll_exists', 'That name is taken.');
        const closesAt = context.now + durationMs;
        context.state = { question, options, counts: options.map(() => 0), closesAt, isOpen: true };
        context.setTimer('closing', closesAt, 'close', {});
      },
    },
    vote: {
      allow: 'user',
      schema: Type.Object({ option: Type.Integer({ minimum: 0 }) }),
      handle(context, { option }) {
        const { state, entries, caller } = context;
        // After an outage the timer is late, so the time at which the vote was accepted counts too.
        if (!state.isOpen || context.acceptedAt >= state.closesAt) context.reject('not_open', 'The poll is not open.');
        if (option >= state.options.length) context.reject('no_such_option', 'The poll has no such option.');
        const earlier = entries.votes.get(caller.id);
        if (earlier === option) return;
        entries.votes.set(caller.id, option);
        state.counts = state.counts.map((count, index) => count + Number(index === option) - Number(index === earlier));
        context.publish(`poll:${context.key}`, { kind: 'poll.counted', counts: state.counts });
      },
    },
    // It has no `allow`, so only the timer can send it.
    close: {
      schema: Type.Object({}),
      handle(context) {
        context.state.isOpen = false;
        context.publish(`poll:${context.key}`, { kind: 'poll.closed', counts: context.state.counts });
      },
    },
  },
});

const readPoll = defineRoute({
  path: '/v1/polls/:poll',
  summary: 'Read a poll and its counts',
  allow: 'anyone',
  params: Type.Object({ poll: Type.String() }),
  response: Type.Object({
    question: Type.String(),
    options: Type.Array(Type.String()),
    counts: Type.Array(Type.Integer()),
    closesAt: Type.String({ format: 'date-time' }),
    isOpen: Type.Boolean(),
  }),
  async handle({ node, params }) {
    const state = await node.read(poll.state, params.poll);
    if (!state) throw problem('not_found', 'There is no such poll.');
    return { ...state, closesAt: new Date(state.closesAt).toISOString() };
  },
});

export const polls = defineFeature({
  name: 'polls',
  actors: [poll],
  routes: [readPoll],
  channels: [{ kind: 'poll', allow: () => true, mergeMs: 100 }],
  example: {
    path: '/v1/actors/poll/lunch/open',
    body: { question: 'Lunch?', options: ['Soup', 'Salad'], durationMs: 300_000 },
  },
});
