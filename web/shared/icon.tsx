const PATHS = {
  alert: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 8v4.5M12 16v.1',
  arrowUp: 'M12 19V5M6 11l6-6 6 6',
  chat: 'M7 4h10a4 4 0 0 1 4 4v5a4 4 0 0 1-4 4h-5l-5 4v-4a4 4 0 0 1-4-4V8a4 4 0 0 1 4-4',
  clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7.5V12l3 2',
  close: 'M6 6l12 12M18 6 6 18',
  down: 'm6 9 6 6 6-6',
  heart: 'M12 20C6 16 3 12.5 3 9a4.7 4.7 0 0 1 9-1.8A4.7 4.7 0 0 1 21 9c0 3.5-3 7-9 11',
  link: 'M14 5h5v5M19 5l-8 8M10 6H5v13h13v-5',
  more: 'M4.5 12a.8.8 0 1 0 0-.1M11.2 12a.8.8 0 1 0 0-.1M17.9 12a.8.8 0 1 0 0-.1',
  person: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8M5 20c1-3 3.5-4.5 7-4.5s6 1.5 7 4.5',
  picture:
    'M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2M4 16l5-5 8 9M14 16l2-2 4 4M15.5 8.5v.1',
  search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l4.5 4.5',
  reply: 'M5 5v5a4 4 0 0 0 4 4h10M15 10l4 4-4 4',
};

export const Icon = ({ name }: { name: keyof typeof PATHS }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
