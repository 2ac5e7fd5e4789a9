// What has ever been imported. It is kept apart from the things themselves, which users may delete or take back.
import { type ActorContext, collection, defineActor, type NodeServices, type Static, Type } from '../../index.ts';

/** Why an actor did not take a record. */
export const REFUSALS = ['no_parent', 'no_comment', 'blocked'] as const;

/** Travels with a record. Its key is a digest, so a receipt names nobody. */
export const Ticket = Type.Object({ key: Type.String(), run: Type.String() });
export type Ticket = Static<typeof Ticket>;

const Receipt = Type.Object({
  run: Type.String(),
  refusal: Type.Optional(Type.Enum(REFUSALS)),
  /** The user had given this like or follow in Hubbub already. */
  wasThere: Type.Optional(Type.Boolean()),
  comment: Type.Optional(Type.Object({ id: Type.String(), createdAt: Type.Integer() })),
});
export type Receipt = Static<typeof Receipt>;

/** Part of the stored format. */
const shardOf = (key: string) => key.slice(0, 1);

export const receipts = defineActor({
  name: 'import-receipts',
  collections: { receipts: collection<Receipt>() },
  messages: {
    keep: {
      schema: Type.Object({ key: Type.String(), receipt: Receipt }),
      handle({ entries }, { key, receipt }) {
        if (!entries.receipts.has(key)) entries.receipts.set(key, receipt);
      },
    },
  },
});

/** It commits with the change that it stands for. */
export function sendReceipt(
  context: Pick<ActorContext, 'send'>,
  { key, run }: Ticket,
  details: Omit<Receipt, 'run'>,
): void {
  context.send(receipts, shardOf(key), 'keep', { key, receipt: { run, ...details } });
}

export const readReceipt = (node: NodeServices, key: string): Promise<Receipt | undefined> =>
  node.read(receipts.collections.receipts, shardOf(key), key);

/** Likes or follows, for the actor that they were given to. */
export const Marks = Type.Object({
  items: Type.Array(Type.Object({ ticket: Ticket, userId: Type.String(), at: Type.Integer() })),
});
export type Marks = Static<typeof Marks>;
