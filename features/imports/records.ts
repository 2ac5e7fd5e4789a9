// What `hubbub import` sends, and what it is told. Times are milliseconds since 1970.
import { Key, type Static, Type } from '../../index.ts';
import { GivenExtras, PLACES_PER_MS, STATUSES } from '../comments/index.ts';
import { REFUSALS, TargetId, UserId } from '../common/index.ts';
import { type KINDS, MAX_TEXT_CHARACTERS, TURN_COUNT } from './bounds.ts';

const SourceId = Key(2048, 'The id in the source.');
const Instant = Type.Integer({ minimum: 0, maximum: Math.floor(Number.MAX_SAFE_INTEGER / PLACES_PER_MS) - 1 });

export const CommentRecord = Type.Object({
  id: SourceId,
  parentId: Type.Optional(SourceId),
  target: TargetId,
  author: Type.Object({
    id: UserId,
    isUser: Type.Boolean({ description: "Whether the id is a token's sub. Any other gets an id that no user has." }),
    name: Type.Optional(Key(256)),
    picture: Type.Optional(Key(2048)),
  }),
  text: Type.String({ maxLength: MAX_TEXT_CHARACTERS }),
  ...GivenExtras.properties,
  status: Type.Enum(STATUSES),
  createdAt: Instant,
  editedAt: Type.Optional(Instant),
  turn: Type.Integer({ minimum: 0, maximum: TURN_COUNT - 1, description: 'Orders comments of the same instant.' }),
});

const mark = { userId: UserId, createdAt: Instant };

export const RECORDS = {
  comments: CommentRecord,
  'comment-likes': Type.Object({ ...mark, of: SourceId }),
  'target-likes': Type.Object({ ...mark, of: TargetId }),
  follows: Type.Object({ ...mark, of: UserId }),
};
export type Kind = (typeof KINDS)[number];
export type CommentRecord = Static<typeof CommentRecord>;
export type MarkRecord = Static<typeof RECORDS.follows>;

export const Batch = Type.Object({
  source: Key(256, "Names where the records' ids come from."),
  run: Key(64, 'The same for every batch of one import, so that a retry is told `imported` again.'),
  isSent: Type.Optional(Type.Boolean({ description: 'Only waits for a batch that had `pending` results.' })),
  isCheck: Type.Optional(Type.Boolean({ description: 'Imports nothing, and tells which records have a taken id.' })),
});
export type Batch = Static<typeof Batch>;

export const RESULTS = ['imported', 'orphan', 'present', 'id_taken', 'pending', ...REFUSALS] as const;
export type Result = (typeof RESULTS)[number];
