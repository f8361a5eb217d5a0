"""The one reader of users' files.

`formats` opens any file as a `Table` of cells. `spelling` works out how they are written, and
`loading` parses them in one pass. On top of that stand `columns.read_table`,
`reference.read_reference` and `recording.open_recording`, which gives events in replay order.
"""
