import { userEntries } from '../../index.ts';
import { directory, revise } from './directory.ts';

export const profileData = userEntries(directory, directory.collections.users, {
  match: ({ key }, userId) => key === userId,
  show: ({ value: { name, picture, badges } }) => ({ name, picture, badges }),
  erase({ state, entries }, { key }) {
    entries.users.delete(key);
    revise(state, key);
  },
});
