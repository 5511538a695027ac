tags:
  namespaces:
    main: {prefix: v, version_file: VERSION}
