include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The installed headers. Of what they declare, what the manual shows keeps working in later releases (tests/releases).
set(public_headers
  ambient/ambient_metric ambient/examples core/array core/diagnostic core/error core/matrix core/progress core/status core/threads
  counterfactual/counterfactual counterfactual/decision counterfactual/fairness
  explain/classifier explain/concepts explain/disentangle explain/similarity flows/flow flows/inference
  geodesic/metric geodesic/metric_manifold geodesic/tensor_field geodesica hierarchy/embed hierarchy/hierarchy
  hierarchy/model io/array_file io/data_file io/data_kind io/dataset io/number_type io/path io/schema io/settings io/table_columns latent/external
  latent/gaussian_process latent/import latent/likelihood latent/space manifold/closed_form manifold/manifold
  manifold/path models/fit net/training_options report/explorer report/report report/strip stats/clusters
  stats/density stats/distances stats/gaussians stats/land stats/mean stats/sampling stats/score
  trajectory/branches trajectory/fates trajectory/gaps trajectory/pseudotime trajectory/through_data trajectory/trends
  workflows/fitting workflows/importing workflows/mixtures workflows/paths workflows/trends)
foreach(header ${public_headers})
  cmake_path(GET header PARENT_PATH folder)
  install(FILES src/geodesica/${header}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/geodesica/${folder})
endforeach()

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/geodesica)
install(TARGETS geodesica EXPORT targets)
install(TARGETS geodesica_cli)
install(EXPORT targets FILE geodesicaTargets.cmake NAMESPACE geodesica:: DESTINATION ${config})
write_basic_package_version_file(geodesicaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/geodesicaConfig.cmake ${PROJECT_BINARY_DIR}/geodesicaConfigVersion.cmake DESTINATION ${config})
install(FILES LICENSE README.md TYPE DOC)
install(FILES ${GEODESICA_FONT_LICENSE} TYPE DOC RENAME FONT-LICENSE OPTIONAL)
install_static_licenses(${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The geodesica developers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "A command line and a C++ library. The suggested packages are for linking the library.")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev, libfmt-dev, libhwy-dev, libtbb-dev, libtomlplusplus-dev, zlib1g-dev, libstb-dev, libzip-dev, libjpeg-dev, libexif-dev, libgif-dev, libutf8proc-dev")
include(CPack)
