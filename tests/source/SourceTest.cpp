#include <jcl/source/KernelDeclarations.h>
#include <jcl/source/Splitter.h>
#include <jcl/source/Traits.h>
#include <jcl/source/TypeNames.h>

#include <gmock/gmock.h>

namespace jcl::source {
namespace {

TEST(Traits, ComeFromWordsButNotComments) {
    const auto plain = traitsOf("// printf float16\nkernel void k(global float* x) {}");
    EXPECT_FALSE(plain.prints);
    EXPECT_EQ(plain.alignment, 8U);
    EXPECT_TRUE(traitsOf("void f() { printf(\"\"); }").prints);
    EXPECT_EQ(traitsOf("double3 x;").alignment, 32U);
    const auto orderDependent = [](const std::string& body) {
        return traitsOf("void f(global int* p) { " + body + " } kernel void k() { f(0); } kernel void other() {}")
            .orderDependent;
    };
    for (const char* sum :
         {"atomic_inc(p);", "if (*p) atom_add(p, 2); else (void)atomic_max(p, 1);", "int atom_count;"})
        EXPECT_THAT(orderDependent(sum), testing::IsEmpty()) << sum;
    for (const char* race : {"p[atomic_inc(p)] = 1;", "*p = (int)atom_dec(p);", "atomic_xchg(p, 1);",
                             "*p = *p ? 0 : atomic_fetch_add(p, 1);"})
        EXPECT_THAT(orderDependent(race), testing::ElementsAre("f", "k")) << race;
}

TEST(Traits, TellVariablesThatOutlastALaunch) {
    for (const char* text :
         {"global int x;", "int x = 1;", "static global float t[4] = {1};", "struct S { int a; } s;",
          "global const int* p;", "void f() { static int n; }", "typedef int T; T x __attribute__((aligned(8)));",
          "namespace n { int x; }", "global int (g) = 1;", "global int* const p = (global int[]){1};",
          "global int g(1);", "template <class T> struct A { static int n; };",
          "struct A { mutable int n; }; const A a;",
          "kernel void k() {} volatile global atomic_int n = ATOMIC_VAR_INIT(0);"})
        EXPECT_EQ(lineOfLastingVariable(std::string("\n") + text + "\n"), 2U) << text;
    for (const char* text :
         {"constant int x = 1;",
          "global const int t[] = {1};",
          "struct S { int a; }; struct S;",
          "enum E { a, b }; enum { c };",
          "typedef struct { int a; } T; T f(T); T f(T t) { int x = 1; return t; };",
          "sampler_t s = 0;",
          "typedef constant float F; F x = 1;",
          "static inline int f(int a[static 2]) { static constant int t = 1; const static int u = 2; }",
          "__attribute__((overloadable)) struct S f(void) { struct S s; return s; }",
          "constant char* constant t[] = {\"a\"};",
          "struct __attribute__((packed)) S { int a; };",
          "template <class T> struct A { static T f() { return 0; } }; using B = A<int>;",
          "union U { int a; } __attribute__((aligned(8)));",
          "class A : public B { int a; }; enum class E : int { a };",
          "#pragma OPENCL EXTENSION all : enable\nextern \"C\" { kernel void k() {} }",
          "namespace m = n; enum class E : int;",
          "__attribute__((opencl_constant)) int a = 3;",
          "void f() { g(1'000); g(R\"(\n})\"); int x; }",
          "constant int a = (1 + 2), b = (int)1.5f;",
          "void f(int) = delete; A& operator=(const A&);",
          "{",
          ""})
        EXPECT_EQ(lineOfLastingVariable(text), 0U) << text;
}

TEST(Kernels, ThatMayAskTheHardwareForTheirGroupAreNotSplit) {
    const auto obstacles = [](const std::string& text) {
        std::vector<protocol::Signature> signatures(2);
        signatures[0].name = "k";
        signatures[1].name = "plain";
        rewriteForSplitting(text + " kernel void k(void) { id(); } kernel void plain(void) { __builtin_clz(1); }",
                            signatures);
        return std::pair(!signatures[0].splitObstacle.empty(), !signatures[1].splitObstacle.empty());
    };
    for (const char* body : {R"(int g; asm volatile("mov.u32 %0, %%ctaid.x;" : "=r"(g)); return g;)",
                             "return __builtin_amdgcn_workgroup_id_x();", "return __nvvm_read_ptx_sreg_ctaid_x();"})
        EXPECT_EQ(obstacles(std::string("int id(void) {") + body + "}"), std::pair(true, false)) << body;
    EXPECT_EQ(obstacles(R"(int id(void) __asm("llvm.amdgcn.workgroup.id.x");)"), std::pair(true, true));
}

TEST(Kernels, ObserveTheirGroupsOnlyThroughWhatTheyCall) {
    std::vector<protocol::Signature> signatures(2);
    signatures[0].name = "plain";
    signatures[1].name = "grouped";
    rewriteForSplitting(R"(constant int table[] = {sizeof(int)};
        int __attribute__((pure)) inner(void) { return get_local_id(0); }
        kernel void plain(void) { get_global_size(0); }
        kernel void grouped(void) { inner(); })",
                        signatures);
    EXPECT_FALSE(signatures[0].observesGroup);
    EXPECT_TRUE(signatures[1].observesGroup);
}

TEST(Kernels, ShowTheirPointersWithoutACompiler) {
    const auto declared = [](const std::string& text) {
        std::string all;
        for (const protocol::Signature& kernel : declaredKernels(text)) {
            all += kernel.name + ":";
            for (const protocol::Parameter& parameter : kernel.parameters)
                all += " " + parameter.name + "=" + "vgcl"[static_cast<int>(parameter.space)];
            all += ";";
        }
        return all;
    };
    EXPECT_EQ(declared("kernel void a(void) {} void f(global int* p) {} kernel void b(int); kernel void b(int n) {}"),
              "a:;b: n=v;");
    EXPECT_EQ(declared(R"(__attribute__((reqd_work_group_size(1, 1, 1))) void __kernel k(
        const __global float* restrict const a, float constant b[][N], local int* c, global float (*d)[4],
        global int* e __attribute__((aligned(16))), __global image2d_t f, struct S g) {})"),
              "k: a=g b=c c=l d=g e=g f=v g=v;");
    EXPECT_EQ(declared(R"(typedef global float F; typedef F* P; typedef local int* L; typedef float Row[4];
        typedef struct { global int* p; } S;
        kernel void k(F* a, const P b, L c, constant Row d, S e, global S* f) {})"),
              "k: a=g b=g c=l d=c e=v f=g;");
    for (const char* broken : {"typedef", "typedef __attribute__", "kernel void k(", "kernel void k(,,) {", ")]}"})
        EXPECT_LE(declaredKernels(broken).size(), 1U) << broken;
}

TEST(EmptyKernels, GetAParameterAndOtherFunctionsDoNot) {
    EXPECT_EQ(
        fillEmptyKernels("kernel void a() {} void b() {} __kernel void c(void) {} kernel void d(int x) {}"),
        "kernel void a(int jcl_filler_) {} void b() {} __kernel void c(int jcl_filler_) {} kernel void d(int x) {}");
    EXPECT_EQ(fillEmptyKernels("void kernel a(){} kernel __attribute__((x)) void b() { a(); }"),
              "void kernel a(int jcl_filler_){} kernel __attribute__((x)) void b(int jcl_filler_) { a(0); }");
}

TEST(TypeNames, AliasesFollowChainsOfTypedefs) {
    std::set<std::string, std::less<>> names{"sampler_t"};
    addAliases("typedef sampler_t A, B; typedef int C; typedef A const D; kernel void k(A a) {}", names);
    EXPECT_THAT(names, testing::ElementsAre("A", "B", "D", "sampler_t"));
}

} // namespace
} // namespace jcl::source
