/** How long a choice binds the tabs that were racing for it. */
const BINDS_FOR_MS = 60_000;

/**
 * Of the tabs that each have a value to put in the place of `before`, gives all of them the first one's.
 * A write to localStorage reaches other tabs late, so only an IndexedDB transaction can decide. Without one, each keeps its own.
 */
export const elect = (key: string, before: string | undefined, value: string): Promise<string> =>
  new Promise<string>((resolve, reject) => {
    const opening = indexedDB.open('hubbub');
    opening.onerror = reject;
    opening.onupgradeneeded = () => opening.result.createObjectStore('elections');
    opening.onsuccess = () => {
      const elections = opening.result.transaction('elections', 'readwrite').objectStore('elections');
      const reading = elections.get(key);
      reading.onerror = reject;
      reading.onsuccess = () => {
        const held = reading.result;
        if (held?.until > Date.now() && held.before === before) return resolve(held.value);
        elections.put({ before, value, until: Date.now() + BINDS_FOR_MS }, key);
        resolve(value);
      };
      opening.result.close();
    };
  }).catch(() => value);
