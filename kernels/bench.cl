// The smallest kernel whose result can be checked. With one work-item it counts its own launches.
kernel void addOne(global uint* words) {
    words[get_global_id(0)] += 1;
}
