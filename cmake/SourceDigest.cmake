# Writes OUTPUT, a source file that holds a digest of the engine's sources under ROOT. Workers and
# drivers compare it, since their messages have no version of their own.

file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/src/*.cc" "${ROOT}/src/*.h" "${ROOT}/include/*.h")
list(SORT files)
set(digests "")
foreach(file ${files})
  file(SHA256 "${ROOT}/${file}" digest)
  string(APPEND digests "${file} ${digest}\n")
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING "${digest}" 0 12 digest)
file(WRITE "${OUTPUT}"
  "namespace tammar::internal {\nconst char* SourceDigest() { return \"${digest}\"; }\n}\n")
