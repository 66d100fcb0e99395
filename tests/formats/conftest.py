collect_ignore_glob = ["v*"]
