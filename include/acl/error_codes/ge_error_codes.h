/* The graph engine's codes: outside this library. The file exists because programs include it. */
