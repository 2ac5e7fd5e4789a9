import { defineProjection } from '../../../index.ts';
import { isPublic, OPEN_TARGET, targetActor } from '../../targets/index.ts';
import { type Likes, targetLikes } from './actor.ts';

const lastDayOf = (likes?: Likes) => likes?.hours.reduce((sum, [, count]) => sum + count, 0) ?? 0;

export const likesProjection = defineProjection({
  name: 'targetLikes',
  version: 2,
  tables: `
    create table target_likers (
      target text collate "C", sequence bigint, user_id text not null, liked_at bigint not null,
      primary key (target, sequence));
    create table target_like_counts (
      target text collate "C" primary key,
      all_time bigint not null default 0, last_day bigint not null default 0, unlisted bigint not null default 0);
    create index on target_like_counts ((-all_time), target) where unlisted = 0;
    create index on target_like_counts ((-last_day), target) where unlisted = 0 and last_day > 0`,
  sources: { counts: targetLikes.state, likers: targetLikes.collections.likers, rules: targetActor.state },
  channels: ['target'],
  apply({ counts, likers, rules }, out) {
    for (const { actorKey: target, before = OPEN_TARGET, after = OPEN_TARGET } of rules)
      out.add('target_like_counts', { target }, { unlisted: Number(isPublic(before)) - Number(isPublic(after)) });
    for (const { actorKey: target, key: userId, before, after } of likers) {
      if (before) out.delete('target_likers', { target, sequence: before[0] });
      if (after) out.upsert('target_likers', { target, sequence: after[0] }, { user_id: userId, liked_at: after[1] });
    }
    for (const { actorKey: target, before, after } of counts) {
      const likeCount = after?.count ?? 0;
      const differences = {
        all_time: likeCount - (before?.count ?? 0),
        last_day: lastDayOf(after) - lastDayOf(before),
      };
      out.add('target_like_counts', { target }, differences);
      // Pages read the count from the state, so one may show a like that was undone before it got here.
      if (differences.all_time !== 0 || before?.sequence !== after?.sequence)
        out.publish(`target:${target}`, { kind: 'target.likes', likeCount });
    }
  },
});
