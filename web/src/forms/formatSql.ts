import { formatDialect, mysql, postgresql, type DialectOptions } from 'sql-formatter';

// What follows the columns of a warehouse's table. Each starts a line.
const CLAUSES = [
  'DISTRIBUTED BY',
  'DISTRIBUTE BY',
  'DUPLICATE KEY',
  'ENGINE',
  'PRIMARY KEY',
  'PROPERTIES',
  'UNIQUE KEY',
];

function withTableClauses({ name, tokenizerOptions, formatOptions }: DialectOptions): DialectOptions {
  const others = (phrases: string[] = []) => phrases.filter((phrase) => !CLAUSES.includes(phrase));
  return {
    name,
    tokenizerOptions: {
      ...tokenizerOptions,
      reservedClauses: [...tokenizerOptions.reservedClauses, ...CLAUSES],
      reservedKeywordPhrases: others(tokenizerOptions.reservedKeywordPhrases),
    },
    formatOptions: { ...formatOptions, onelineClauses: [...formatOptions.onelineClauses, ...CLAUSES] },
  };
}

export function formatSql(sql: string, quote: string | undefined): string {
  const dialect = withTableClauses(quote === '`' ? mysql : postgresql);
  return formatDialect(sql, { dialect, expressionWidth: 24 });
}
