# SPDX-License-Identifier: Apache-2.0
repo:
  namespace: stiva
  api: v2.0
