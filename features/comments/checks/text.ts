import { type Check, Problem } from '../../../index.ts';
import { andThen } from '../../common/index.ts';
import { isStaff } from '../../targets/index.ts';
import type { ModerationSettings } from '../moderation/settings.ts';
import type { FollowedWords } from '../moderation/words.ts';
import { addHold } from '../thread/stored.ts';
import { thread } from '../thread/thread.ts';

/** Refuses or holds a new or edited text. */
export function checkText({ approveAll, check }: ModerationSettings, words: FollowedWords): Check {
  return (event, { node, caller }) => {
    if (event.actor !== thread || (event.message !== 'post' && event.message !== 'edit')) return;
    return andThen(words.get(node), ({ matcher }) => {
      const verdict = matcher.judge((event.payload as { text: string }).text);
      if (verdict === 'block') {
        throw new Problem(422, 'blocked_word', 'body.text has a word that is not allowed.', { field: 'body.text' });
      }
      if (verdict === 'review') addHold(event, 'words');
      if (approveAll && !isStaff(caller)) addHold(event, 'approval');
      if (check) addHold(event, 'checking');
    });
  };
}
