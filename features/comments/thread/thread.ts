import { defineActor, Type } from '../../../index.ts';
import { threadAddress } from './addresses.ts';
import { ImportedComments, ImportedLikes, importComments, importLikes } from './importing.ts';
import { Decision, decide, report, takeVerdict } from './judging.ts';
import { setLike, tellLikes } from './likes.ts';
import { type ThreadState, threadCollections } from './stored.ts';
import { Edit, edit, Post, post, remove } from './writing.ts';

const OfComment = Type.Object({ id: Type.String() });

/** A root comment and its replies, keyed by the root's id. */
export const thread = defineActor({
  name: threadAddress.name,
  version: 2,
  upgrades: { 2: {} },
  state: (): ThreadState => ({ target: '', lastPlace: 0 }),
  collections: threadCollections,
  messages: {
    post: { schema: Post, handle: (context, given) => post(context, given) },
    edit: { schema: Edit, handle: (context, given) => edit(context, given) },
    delete: { schema: OfComment, handle: (context, { id }) => remove(context, id) },
    like: { schema: OfComment, handle: (context, { id }) => setLike(context, id, true) },
    unlike: { schema: OfComment, handle: (context, { id }) => setLike(context, id, false) },
    tellLikes: { schema: OfComment, handle: (context, { id }) => tellLikes(context, id) },
    report: {
      schema: Type.Object({ id: Type.String(), reason: Type.Optional(Type.String()) }),
      handle: (context, { id, reason }) => report(context, id, reason),
    },
    import: { schema: ImportedComments, handle: (context, given) => importComments(context, given) },
    importLikes: { schema: ImportedLikes, handle: (context, given) => importLikes(context, given) },
    decide: { schema: Decision, handle: (context, given) => decide(context, given) },
    verdict: { schema: threadAddress.schemas.verdict, handle: (context, given) => takeVerdict(context, given) },
  },
});
