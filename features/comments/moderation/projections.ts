// The tables of word lists, bans and the audit record.
import { defineProjection, type Source } from '../../../index.ts';
import type { AuditRecord } from '../../common/index.ts';
import { targetActor } from '../../targets/index.ts';
import { thread } from '../thread/thread.ts';
import { banActor } from './bans.ts';
import { moderationChannel } from './followed.ts';
import { wordLists } from './words.ts';

export const rulesProjection = defineProjection({
  name: 'moderation-rules',
  tables: `
    create table moderation_words (key text primary key, list text not null, word text not null, is_listed boolean not null);
    create table moderation_bans (
      user_id text collate "C" primary key, at bigint not null, until bigint, by text not null, reason text)`,
  sources: { words: wordLists.collections.words, bans: banActor.state },
  channels: ['moderation'],
  apply({ words, bans }, out) {
    for (const { key, after } of words) {
      if (after)
        out.upsert('moderation_words', { key }, { list: after.list, word: after.word, is_listed: after.isListed });
      else out.delete('moderation_words', { key });
      out.publish(moderationChannel('words'));
    }
    for (const { actorKey, after } of bans) {
      if (after?.ban) out.upsert('moderation_bans', { user_id: actorKey }, { ...after.ban });
      else out.delete('moderation_bans', { user_id: actorKey });
      out.publish(moderationChannel('bans'));
    }
  },
});

export const createAuditProjection = (removals: Source<AuditRecord>) =>
  defineProjection({
    name: 'moderation-audit',
    tables: `
      create table moderation_audit (
        id text collate "C" primary key, at bigint not null, by text not null, action text not null,
        target text, comment_id text, user_id text, reason text, details json);
      create index on moderation_audit (at, id);
      ${['by', 'target', 'comment_id', 'user_id'].map((name) => `create index on moderation_audit (${name}, at, id);`).join('')}`,
    sources: {
      threads: thread.collections.audit,
      targets: targetActor.collections.audit,
      words: wordLists.collections.audit,
      bans: banActor.collections.audit,
      removals,
    },
    apply(changes, out) {
      for (const { key: id, after } of Object.values(changes).flat()) {
        if (after) {
          const { at, by, action, target, commentId, userId, reason, details } = after;
          const about = { target, comment_id: commentId, user_id: userId };
          out.upsert('moderation_audit', { id }, { at, by, action, ...about, reason, details });
        } else out.delete('moderation_audit', { id });
      }
    },
  });
