import { userEntries } from '../../index.ts';
import { directory, ERASED_CHANNEL, revise } from './directory.ts';

export const profileData = userEntries(directory, directory.collections.users, {
  match: ({ key }, userId) => key === userId,
  show: ({ value: { name, picture, badges } }) => ({ name, picture, badges }),
  erase(context, { key }) {
    context.entries.users.delete(key);
    revise(context.state, key);
    context.publish(ERASED_CHANNEL, { kind: 'profile.erased' });
  },
});
