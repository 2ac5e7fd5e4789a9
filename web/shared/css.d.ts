// scripts/bundle.mjs turns `import css from './x.css'` into minified text.
declare module '*.css' {
  const text: string;
  export default text;
}
