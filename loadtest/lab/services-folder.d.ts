declare module '*/services/folder.mjs' {
  export function servicesFolder(name: string): string;
}
