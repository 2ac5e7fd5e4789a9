import { type ActorContext, collection, defineActor, Type, userEntries } from '../../index.ts';
import { type AuditRecord, audit, Nullable, UserId } from '../common/index.ts';
import { Rates } from '../limits/index.ts';
import { inbox } from '../notifications/index.ts';

export const TARGET_STATES = ['open', 'closed', 'restricted', 'deleted'] as const;
export const TargetStateSchema = Type.Enum(TARGET_STATES);

export interface TargetRules {
  ownerId: string | null;
  state: (typeof TARGET_STATES)[number];
  /** By the owner or a moderator. It is kept apart from `state`, so that they cannot undo what the backend set. */
  isLocked: boolean;
  pinnedId: string | null;
  /** Holds every comment and edit until a moderator approves it. */
  approveAll?: boolean;
  /** Each user's comments here, in place of the config's limit. */
  commentRate?: Rates | null;
}

export const OPEN_TARGET: TargetRules = { ownerId: null, state: 'open', isLocked: false, pinnedId: null };
export const targetChannel = (target: string): string => `target:${target}`;
export const isClosed = ({ state, isLocked }: TargetRules): boolean => isLocked || state === 'closed';

const RULE_CHANNELS = 256;

/** Targets share a few channels for their rules, so a node has few versions to recheck however many targets it serves. */
export function rulesChannel(target: string): string {
  let sum = 0;
  for (let index = 0; index < target.length; index++) sum = (sum * 31 + target.charCodeAt(index)) % 65_521;
  return `target-rules:${sum % RULE_CHANNELS}`;
}

/** Known by name alone, since comments build on targets. */
const screening = { name: 'screening', schemas: { vet: Type.Unknown() } };

const collections = { audit: collection<AuditRecord>() };

function change(context: ActorContext<TargetRules, typeof collections>, action: string, changes: Partial<TargetRules>) {
  const { key, state: before } = context;
  const after = { ...before, ...changes };
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  context.state = after;
  audit(context, { by: context.caller.id, action, target: key, details: changes });
  context.publish(rulesChannel(key), { kind: 'target.rules', target: key });
  context.publish(targetChannel(key), { kind: 'target.changed', isClosed: isClosed(after), pinnedId: after.pinnedId });
}

export const targetActor = defineActor({
  name: 'target',
  version: 2,
  upgrades: { 2: {} },
  state: (): TargetRules => ({ ...OPEN_TARGET }),
  collections,
  messages: {
    set: {
      schema: Type.Object({
        ownerId: Type.Optional(Nullable(UserId)),
        state: Type.Optional(TargetStateSchema),
        approveAll: Type.Optional(Type.Boolean()),
        commentRate: Type.Optional(Nullable(Type.Object(Rates.properties, { minProperties: 1 }))),
      }),
      handle: (context, changes) => change(context, 'target.set', changes),
    },
    lock: {
      schema: Type.Object({ isLocked: Type.Boolean() }),
      handle: (context, { isLocked }) => change(context, isLocked ? 'target.close' : 'target.reopen', { isLocked }),
    },
    pin: {
      schema: Type.Object({ id: Type.String() }),
      handle: (context, { id }) => change(context, 'pin', { pinnedId: id }),
    },
    announce: {
      schema: Type.Object({
        commentId: Type.String(),
        by: UserId,
        replyToId: Type.Optional(UserId),
        mentions: Type.Array(UserId),
        /** Only those whom it newly mentions are told. */
        isEdit: Type.Optional(Type.Boolean()),
      }),
      handle(context, { commentId, by, replyToId, mentions, isEdit }) {
        const { ownerId, state } = context.state;
        if (state === 'deleted') return;
        const about = { by, commentId, target: context.key, restricted: state === 'restricted' };
        if (replyToId) context.send(inbox, replyToId, 'notify', { kind: 'reply', ...about });
        for (const userId of mentions) context.send(inbox, userId, 'notify', { kind: 'mention', ...about });
        if (ownerId && !replyToId && !isEdit) context.send(inbox, ownerId, 'notify', { kind: 'comment', ...about });
      },
    },
    /** Threads of version 1 sent this here, and their mail may still be stored. */
    vet: {
      schema: Type.Object({ id: Type.String(), isGranted: Type.Boolean() }),
      handle: (context, { id, isGranted }) => context.send(screening, id, 'vet', { id, isGranted }),
    },
    unpin: {
      schema: Type.Object({ id: Type.String() }),
      handle(context, { id }) {
        if (context.state.pinnedId === id) change(context, 'unpin', { pinnedId: null });
      },
    },
  },
});

export const targetOwners = userEntries(targetActor, targetActor.state, {
  match: ({ value }, userId) => value.ownerId === userId,
  erase(context, { actorKey: target }) {
    context.state.ownerId = null;
    context.publish(rulesChannel(target), { kind: 'target.rules', target });
  },
});
