reprofarm_layer(generator
  SOURCES data_text.cc evaluate.cc invent.cc invent_kernel.cc kernel_text.cc model.cc rules.cc shrink.cc
    source_writer.cc write.cc
  USES absl::strings)
