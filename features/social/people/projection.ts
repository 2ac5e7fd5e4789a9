import { defineProjection } from '../../../index.ts';
import { person } from './actor.ts';

export const peopleProjection = defineProjection({
  name: 'people',
  tables: `
    create table follows (
      follower text collate "C", followed text collate "C", since bigint not null, primary key (follower, followed));
    create index on follows (followed, since, follower);
    create index on follows (follower, since, followed);
    create table following_counts (user_id text collate "C" primary key, count bigint not null default 0);
    create table blocks (
      blocker text collate "C", blocked text collate "C", since bigint not null, primary key (blocker, blocked));
    create index on blocks (blocker, since, blocked)`,
  sources: { followers: person.collections.followers, blocks: person.collections.blocked },
  apply({ followers, blocks }, out) {
    for (const { actorKey: followed, key: follower, before, after } of followers) {
      if (after === undefined) out.delete('follows', { follower, followed });
      else out.upsert('follows', { follower, followed }, { since: after });
      const count = Number(after !== undefined) - Number(before !== undefined);
      out.add('following_counts', { user_id: follower }, { count });
    }
    for (const { actorKey: blocker, key: blocked, after } of blocks) {
      if (after === undefined) out.delete('blocks', { blocker, blocked });
      else out.upsert('blocks', { blocker, blocked }, { since: after });
    }
  },
});
