import js from '@eslint/js';

const parsesHtml = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's globals.
      'no-undef': 'off',
      eqeqeq: 'error',
      'prefer-const': 'error',
      'no-restricted-properties': ['error', ...parsesHtml.map((property) => ({ property }))],
    },
  },
];
