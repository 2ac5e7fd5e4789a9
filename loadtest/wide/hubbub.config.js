// The benchmark's config, with guests, an actor that can make dead letters, and caches whose size can be set.
import { defineActor, defineFeature, Type } from 'hubbub';
import benched from '../bench/hubbub.config.js';

const message = (handle) => ({ allow: 'user', schema: Type.Object({}), handle });
const sample = defineActor({
  name: 'sample',
  state: () => ({ count: 0 }),
  messages: {
    add: message((context) => void context.state.count++),
    fail: message(() => {
      throw new Error('This message always fails.');
    }),
  },
});

const cacheMegabytes = Number(process.env.CACHE_MEGABYTES) || undefined;

export default {
  ...benched,
  features: [...benched.features, defineFeature({ name: 'samples', actors: [sample] })],
  guests: true,
  entryCacheMegabytes: cacheMegabytes,
  pageCacheMegabytes: cacheMegabytes,
};
