import { defineProjection } from '../../../index.ts';
import { targetLikes } from './actor.ts';

export const likesProjection = defineProjection({
  name: 'targetLikes',
  tables: `
    create table target_likers (
      target text collate "C", sequence bigint, user_id text not null, liked_at bigint not null,
      primary key (target, sequence));
    create table target_like_counts (
      target text collate "C" primary key, all_time bigint not null, last_day bigint not null);
    create index on target_like_counts ((-all_time), target);
    create index on target_like_counts ((-last_day), target) where last_day > 0`,
  sources: { counts: targetLikes.state, likers: targetLikes.collections.likers },
  channels: ['target'],
  apply({ counts, likers }, out) {
    for (const { actorKey: target, key: userId, before, after } of likers) {
      if (before) out.delete('target_likers', { target, sequence: before[0] });
      if (after) out.upsert('target_likers', { target, sequence: after[0] }, { user_id: userId, liked_at: after[1] });
    }
    for (const { actorKey: target, before, after } of counts) {
      const likeCount = after?.count ?? 0;
      const lastDay = after?.hours.reduce((sum, [, count]) => sum + count, 0);
      if (likeCount === 0) out.delete('target_like_counts', { target });
      else out.upsert('target_like_counts', { target }, { all_time: likeCount, last_day: lastDay });
      if (likeCount !== (before?.count ?? 0)) out.publish(`target:${target}`, { kind: 'target.likes', likeCount });
    }
  },
});
