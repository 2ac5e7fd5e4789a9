// What a new or edited comment says.
import { type Check, Problem } from '../../../index.ts';
import { andThen } from '../../common/index.ts';
import { isStaff } from '../../targets/index.ts';
import { type Extras, textsOf } from '../extras.ts';
import type { ModerationSettings } from '../moderation/settings.ts';
import type { FollowedWords } from '../moderation/words.ts';
import { addHold } from '../thread/stored.ts';
import { isWriting } from './patience.ts';

export function checkWords(words: FollowedWords): Check {
  return (event, { node }) => {
    if (!isWriting(event)) return;
    return andThen(words.get(node), ({ matcher }) => {
      for (const [name, text] of textsOf(event.payload as Extras & { text: string })) {
        const [verdict, field] = [matcher.judge(text), `body.${name}`];
        if (verdict === 'block')
          throw new Problem(422, 'blocked_word', `${field} has a word that is not allowed.`, { field });
        if (verdict === 'review') addHold(event, 'words');
      }
    });
  };
}

export function addHolds({ approveAll, check }: ModerationSettings, arePicturesTrusted: boolean): Check {
  return (event, { caller }) => {
    if (!isWriting(event)) return;
    if (check) addHold(event, 'checking');
    if (isStaff(caller)) return;
    if (approveAll) addHold(event, 'approval');
    if (!check && !arePicturesTrusted && (event.payload as Extras).attachments?.length) addHold(event, 'picture');
  };
}
