"""Users' arrays, tables and cells, in the forms that the native module takes."""
