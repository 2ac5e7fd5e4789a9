import { defineView, Type } from '../../../index.ts';
import { likeCounts } from '../../social/likes/lookup.ts';
import { loadTargetRules } from '../../targets/access.ts';
import { isClosed, type TargetRules, targetChannel } from '../../targets/target.ts';

export const TargetSchema = Type.Object({
  id: Type.String(),
  commentCount: Type.Integer(),
  likeCount: Type.Integer(),
  isClosed: Type.Boolean(),
  cursor: Type.String({ description: "Subscribe to the target's channel from here." }),
});

export const countsView = defineView({
  name: 'target-counts',
  channel: targetChannel,
  async load(sql, requests) {
    const targets = requests.map(({ key }) => key);
    const [rows, rules, likes] = await Promise.all([
      sql.query<{ target: string; visible: number }>(
        'select target, visible from comment_counts where target = any($1::text[])',
        [targets],
      ),
      loadTargetRules(sql, targets),
      likeCounts(sql, targets),
    ]);
    const visible = new Map(rows.map((row) => [row.target, row.visible]));
    return requests.map(({ key, cursor }, index) => ({
      id: key,
      commentCount: visible.get(key) ?? 0,
      likeCount: likes[index] ?? 0,
      isClosed: isClosed(rules[index] as TargetRules),
      cursor,
    }));
  },
});
