// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <list>
#include <vector>

namespace stiva::profiler {

/// Items of equal keys keep their order. Clang warns of a deprecated call inside libstdc++ 12's stable_sort.
template <class Item, class Key>
void sort_largest_first(std::vector<Item>& items, Key key) {
  std::list<Item> list(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  list.sort([&](const Item& a, const Item& b) { return std::invoke(key, b) < std::invoke(key, a); });
  std::ranges::move(list, items.begin());
}

/// Moves a map's values out.
template <class Map, class Key>
auto largest_first(Map& map, Key key) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (auto& entry : map) values.push_back(std::move(entry.second));
  sort_largest_first(values, key);
  return values;
}

}  // namespace stiva::profiler
