# The samples, each built as sample-NAME.
