# Defines the target tammar::arrow: Arrow's core, compute, Acero, Substrait, Flight, S3 and Parquet
# libraries. They come from the pyarrow wheel in TAMMAR_PYARROW_DIR, or from an installation of
# their own with TAMMAR_SYSTEM_ARROW. The installed package includes this file too.

set(TAMMAR_ARROW_MAJOR 27)
add_library(tammar::arrow INTERFACE IMPORTED)

if(TAMMAR_SYSTEM_ARROW)
  find_package(Arrow ${TAMMAR_ARROW_MAJOR} REQUIRED)
  find_package(ArrowCompute REQUIRED)
  find_package(ArrowAcero REQUIRED)
  find_package(ArrowSubstrait REQUIRED)
  find_package(ArrowFlight REQUIRED)
  find_package(ArrowS3 REQUIRED)
  find_package(Parquet REQUIRED)
  target_link_libraries(tammar::arrow INTERFACE
    Arrow::arrow_shared ArrowCompute::arrow_compute_shared ArrowFlight::arrow_flight_shared
    ArrowAcero::arrow_acero_shared ArrowSubstrait::arrow_substrait_shared ArrowS3::arrow_s3_shared
    Parquet::parquet_shared)
  return()
endif()

target_include_directories(tammar::arrow SYSTEM INTERFACE "${TAMMAR_PYARROW_DIR}/include")
foreach(name arrow arrow_compute arrow_acero arrow_substrait arrow_flight arrow_s3 parquet)
  set(library "${TAMMAR_PYARROW_DIR}/lib${name}.so.${TAMMAR_ARROW_MAJOR}00")
  if(NOT EXISTS "${library}")
    message(FATAL_ERROR "Tammar needs PyArrow ${TAMMAR_ARROW_MAJOR}, but there is no ${library}")
  endif()
  target_link_libraries(tammar::arrow INTERFACE "${library}")
endforeach()
