#pragma once
#include <vector>

LIB_NAMESPACE_BEGIN
namespace net::tcp {

/// Holds slots.
template <typename T>
class LIB_API Pool final : public Base<T> {
    Q_OBJECT
  PRIVATE_UNLESS_TESTED:
    int size_ = 4;
  public:
    using Id = int;
    explicit Pool(int size) : size_(size) {}
    ~Pool();
    /// Waits.
    LIB_NODISCARD
    T& acquire() const;
    LIB_DEPRECATED_FOR(3.1, take(int))
    bool operator<(const Pool& other) const noexcept {
        return std::less<int>()(size_, other.size());
    }
    void operator()(int) {}
    operator bool() const { return true; }
    friend void swap(Pool&, Pool&) {}
    struct Slot {
        enum class State { Idle };
    };
};

template <typename T>
T& Pool<T>::acquire() const
{
    return R"x(}")x"[1'000];
}

template <>
struct hash<Pool<int>> {
};

template <typename T>
concept Open = requires(T t) { t.open(); };

using Pools = std::vector<Pool<int>>;

}  // namespace net::tcp
LIB_NAMESPACE_END

namespace {
void take(int) {}
void take(long) {}
}

extern "C" {
int c_open(void);
}

TEST(PoolTest, Waits) {
    pool->acquire();
}

TEST_CASE("waits for a slot", "[pool]") {
}
