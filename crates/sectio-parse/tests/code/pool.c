#include <linux/fs.h>
#include "pool.h"

#define LIMIT 4
/* Runs it twice. */
#define TWICE(x) \
	do { x; x; } while (0)

static int take(struct pool *p);
int declared_only(void);

/**
 * struct pool - holds slots
 */
struct pool {
	int size;
	void (*close)(void);
} __packed;

typedef struct {
	int id;
} slot_t, *slot_p;

typedef int (*opener)(void);

enum {
	IDLE,
	BUSY,
};

static const struct ops pool_ops = {
	.take = take,
};

static int __init __must_check take(struct pool __user *p)
	__acquires(p->lock)
{
	list_for_each_entry(slot, &p->slots, node) {
		p->close();
	}
#ifdef FAST
	if (fast(p)) {
#else
	if (slow(p)) {
#endif
		return '{';
	}
}
EXPORT_SYMBOL(take);

#ifdef CONFIG_NET
char **dial(void) { return 0; }
#else
static inline char **dial(void)
{
}
#endif

void (*handler(int signal))(int)
{
}

SYSCALL_DEFINE2(pool_open, int, flags, char __user *, name)
{
	return 0;
}

int old_style(a)
	int a;
{
}
