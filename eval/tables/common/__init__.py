"""What the families of tables share: the record of a table, rows, cells, means and figures."""
