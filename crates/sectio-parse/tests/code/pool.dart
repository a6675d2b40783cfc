import 'package:net/net.dart';

/// Holds slots.
@immutable
class Pool<T> extends Base {
  final int size;
  Pool(this.size);
  Pool.empty() : size = 0 {
    dial();
  }
  factory Pool.open() => Pool(4);

  int get free => 1;

  /// Waits.
  @override
  Future<T> acquire() async {
    return slots.take(dial());
  }

  bool operator ==(Object other) => true;
  void close();
}

mixin Counts {}

extension Idle on Slot {
  bool idle() => true;
}

enum State { idle }

typedef Id = String;

void main() {
  print('}');
}
