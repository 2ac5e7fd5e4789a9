import { userEntries } from '../../index.ts';
import { directory } from './directory.ts';

export const profileData = userEntries(directory, directory.collections.users, {
  match: ({ key }, userId) => key === userId,
  show: ({ value: { name, picture, badges } }) => ({ name, picture, badges }),
});
