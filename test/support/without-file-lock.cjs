// Preloaded into a process, in which the embedded database's native module then fails to load, as it does on Alpine.
const { dlopen } = process;
process.dlopen = (module, path, ...rest) => {
  if (path.includes('fs-native-extensions')) throw new Error(`Error loading shared library ${path}`);
  return dlopen(module, path, ...rest);
};
