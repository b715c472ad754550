/* Offline models: outside this library. The file exists because programs include it. */
