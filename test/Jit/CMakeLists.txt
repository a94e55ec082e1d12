tosac_add_program(tosac-two-at-once SOURCES TwoAtOnce.cpp LINK TosacPipelines)
